"""Sizes Spark to the machine or the cluster that it runs on."""

import os

from pyspark.sql import SparkSession

from crawler_lib.memory import memory_bytes

GB = 1 << 30
FEW_CORES = 4
LEAST_HEAP_GB, MOST_HEAP_GB = 2, 31  # with more, Java's pointers double in size
GB_PER_SLOT = 0.75  # for its Python worker and its parser


def sized_for(cores: int, machine_bytes: int) -> dict[str, str]:
    """What a machine changes in the local profile. That is for a few cores, with 2 GB for the JVM."""
    memory_gb = machine_bytes / GB
    heap_gb = int(min(max(min(cores / 2, memory_gb / 4), LEAST_HEAP_GB), MOST_HEAP_GB))
    slots = min(cores, max(int((memory_gb - heap_gb) / GB_PER_SLOT), 2))
    options = {"spark.driver.memory": f"{heap_gb}g"}
    if slots < cores:
        options["spark.master"] = f"local[{slots},3]"
    if slots > FEW_CORES:
        options["spark.driver.extraJavaOptions"] = "-Duser.timezone=UTC -XX:+UseParallelGC -Xms1g"
    return options


def sized_for_this_machine() -> dict[str, str]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return sized_for(cores, memory_bytes())


def task_slots(spark: SparkSession) -> int:
    """How many tasks can run at once now. Until an executor is up, the setting `defaultParallelism` stands in."""
    context = spark.sparkContext._jsc.sc()
    slots: int = context.maxNumConcurrentTasks(context.resourceProfileManager().defaultResourceProfile())
    return slots or spark.sparkContext.defaultParallelism
