"""A focused crawl: it learns which URLs lead to the pages that the user wants."""
