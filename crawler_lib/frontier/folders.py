"""The folders of seeds, which decide the scope `path`. `web.aim` has the same rule for a fetch task."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.frontier.seed_views import folder_of, path_of
from crawler_lib.tables.columns import KEY


def seed_folders(entries: DataFrame) -> DataFrame:
    """The `host` and `folder` of each seed among rows of the frontier, and of where it redirects on its host.

    A redirect to a folder above the seed's adds none.
    """
    own, target = F.expr(folder_of("url")), F.expr(folder_of("final_url"))
    on_its_host = F.regexp_replace(F.split("final_url", "/")[2], r":\d+$", "") == F.col("host")
    own_path, target_path = (F.concat(F.regexp_replace(one, "^[^/]*", ""), F.lit("/")) for one in (own, target))
    leads_up = own_path.startswith(target_path) & (own_path != target_path)
    folders = F.array_compact(F.array(own, F.when(on_its_host & ~leads_up, target)))
    return entries.where("depth = 0").select("host", F.explode(folders).alias("folder"))


def stored_folders(hosts: DataFrame) -> DataFrame:
    return hosts.select("host", F.explode("folders").alias("folder"))


def in_folders(entries: DataFrame, folders: DataFrame) -> DataFrame:
    """The keys of the entries that lie in one of the folders."""
    paths = entries.select(*KEY, F.expr(path_of("url")).alias("path"))
    around = "transform(sequence(1, size(split(path, '/'))), parts -> substring_index(path, '/', parts))"
    inside = paths.select(*KEY, F.explode(F.expr(around)).alias("folder")).join(folders, "folder", "left_semi")
    return inside.select(*KEY).distinct()
