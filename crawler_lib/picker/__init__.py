"""`inspect --pick`: a page in the browser, on which a user makes a site rule by clicking.

The page is not trusted. It is shown without its scripts and its addresses, in a frame that may neither run code nor
request anything but the styles and images that the crawler's own client has fetched for it.
"""
