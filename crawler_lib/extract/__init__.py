"""The parse step: reads stored responses into documents, texts and links. `media` lists a reader for each media type.

It makes no request, so any round can be parsed again. Readers run in a child process with time and memory limits, and
a page that breaks one costs a single row.
"""

from crawler_lib.extract.compiled import choose_form

choose_form()
