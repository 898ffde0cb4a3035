"""The folders of seeds, which decide the scope `path`. `web.aim` has the same rule for a fetch task."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.frontier.seed_views import folder_of, path_of
from crawler_lib.tables.columns import KEY


def seed_folders(entries: DataFrame) -> DataFrame:
    """The `host` and `folder` of each seed among rows of the frontier, and of where it redirects on its host."""
    seeds = entries.where("depth = 0").select("host", F.explode(F.array("url", "final_url")).alias("url"))
    is_own = F.regexp_replace(F.split("url", "/")[2], r":\d+$", "") == F.col("host")
    return seeds.where(is_own).select("host", F.expr(folder_of("url")).alias("folder"))


def stored_folders(hosts: DataFrame) -> DataFrame:
    return hosts.select("host", F.explode("folders").alias("folder"))


def in_folders(entries: DataFrame, folders: DataFrame) -> DataFrame:
    """The keys of the entries that lie in one of the folders."""
    paths = entries.select(*KEY, F.expr(path_of("url")).alias("path"))
    around = "transform(sequence(1, size(split(path, '/'))), parts -> substring_index(path, '/', parts))"
    inside = paths.select(*KEY, F.explode(F.expr(around)).alias("folder")).join(folders, "folder", "left_semi")
    return inside.select(*KEY).distinct()
