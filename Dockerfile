# An image for Spark on Kubernetes. docs/deployment.md has the commands.
FROM apache/spark:4.1.4-python3

USER 0
COPY . /opt/checkout
# The image's own Python is too old, so uv brings another.
ENV UV_PYTHON_INSTALL_DIR=/opt/python
# gcc compiles the HTML reader.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev \
    && pip install --no-cache-dir "uv>=0.9" \
    && rm -rf /var/lib/apt/lists/* \
    && /opt/checkout/conf/install-into-image 3.12 /opt/lakecrawl /opt/spark/jars \
    && rm -rf /root/.cache
ENV PYSPARK_PYTHON=/opt/lakecrawl/bin/python
USER 185
