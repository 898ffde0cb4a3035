"""The reader for HTML: links, meta tags, site rules and the main text, all from one HTML5 parse."""
