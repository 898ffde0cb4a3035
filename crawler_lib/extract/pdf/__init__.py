"""Reads a PDF into blocks: `runs` has the text that a page shows, `margins` and `running` drop what is around it,
`flow` and `columns` find the reading order, and `paragraphs` joins the lines.

PDFium is native code and not thread-safe, so it runs only in the parser's sandbox, on one document at a time.
"""
