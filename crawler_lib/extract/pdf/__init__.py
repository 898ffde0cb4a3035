"""Reads a PDF into blocks: `runs` has PDFium's text, `running` drops headers and footers, `columns` finds the
reading order, and `paragraphs` joins the lines.

PDFium is native code and not thread-safe, so it runs only in the parser's sandbox, on one document at a time.
"""
