"""The schedule step: adopts new ranks, queues the pages that are due again, and trims a full frontier.

It only stages rows, and the merge step writes them.
"""
