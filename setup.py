from pathlib import Path
from runpy import run_path

from setuptools import find_packages, setup

setup(
    name="lakecrawl",
    version=run_path(str(Path(__file__).with_name("crawler_lib") / "version.py"))["VERSION"],
    description="A batch web crawler on Spark and Delta Lake: seed URLs in, clean text out",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.11",
    packages=find_packages(include=["crawler_lib*"]),
    package_data={"crawler_lib": ["py.typed", "*/*.npz", "*/*.properties", "*/*.toml"]},
    install_requires=[
        # Spark, Delta and the jars in crawler_lib/tables/jars.py move together.
        "pyspark==4.1.4",
        "delta-spark==4.4.1",
        "deltalake~=1.7",
        "pyarrow>=21",
        "pandas>=2.2,<3",
        "numpy>=2",
        # These two decide URL keys, which are part of the stored format.
        "url-normalize~=4.0.0",
        "ada-url~=4.0",
        "publicsuffixlist>=1.0",
        "requests~=2.32",
        "urllib3~=2.5",
        "certifi",
        "brotli>=1.2",
        "zlib-ng>=0.5",
        "dnspython~=2.7",
        "selectolax~=1.0",
        "threadpoolctl>=3.5",
        "trafilatura~=2.4",
        "charset-normalizer~=3.4",
        "webencodings>=0.6",
        "xxhash>=3.5",
        "pydantic~=2.11",
        "rich>=14",
    ],
    extras_require={
        "dev": ["pytest", "hypothesis", "trustme", "psutil", "ruff", "mypy", "import-linter", "types-requests"],
        "train": ["scikit-learn>=1.7"],
        "bench": ["scrapy", "resiliparse"],
    },
    entry_points={"console_scripts": ["lakecrawl = crawler_lib.cli.main:main"]},
)
