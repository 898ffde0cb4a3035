"""Bytes to a document: charset, one HTML5 parse, then links, directives and the main text from that tree."""
