"""The files of an export: rows or raw pages in, one shard out."""
