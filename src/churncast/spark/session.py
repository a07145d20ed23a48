"""Starts Spark for the command line, and turns its failures into plain refusals."""

from __future__ import annotations

import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from churncast.core.errors import InputError

try:
    from py4j.protocol import Py4JJavaError
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import DataFrame, SparkSession
except ModuleNotFoundError:
    raise InputError("Spark support is not installed. Add it with: pip install 'churncast[spark]'") from None

SETTINGS = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.sql.session.timeZone": "UTC"}
LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}


@contextmanager
def parquet_on(master: str, path: str) -> Iterator[DataFrame]:
    """Parquet files on a session that ends with the block. A local master listens to this machine only."""
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # no pandas frame is made
    is_local = master.startswith("local")
    if is_local:
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    settings: dict[str, Any] = SETTINGS | (LOOPBACK if is_local else {})
    try:
        session = SparkSession.builder.master(master).appName("churncast").config(map=settings).getOrCreate()
    except (PySparkRuntimeError, Py4JJavaError) as error:
        raise InputError(f"Spark did not start: {_cause(error)} Check --spark, and that Java 17 is there.") from None
    try:
        session.sparkContext.setLogLevel("OFF")
        yield as_frame(session, path)
    finally:
        session.stop()


def as_frame(session: SparkSession, source: Any) -> DataFrame:
    if isinstance(source, DataFrame):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"On Spark, give a Spark DataFrame or a Parquet path, not a {type(source).__name__}.")
    try:
        return session.read.parquet(os.fspath(source))
    except Exception as error:  # PySpark has no one class for a missing path and a file of another format
        raise InputError(f"Spark cannot read {source} as Parquet: {_cause(error)} Check the path.") from None


@contextmanager
def refusals() -> Iterator[None]:
    """An executor's refusal reaches the driver as the text of a traceback."""
    try:
        yield
    except Exception as error:
        if found := re.search(rf"{re.escape(InputError.__module__)}\.InputError: (.*)", str(error)):
            raise InputError(found[1]) from None
        raise


def _cause(error: Exception) -> str:
    return str(getattr(error, "java_exception", error)).partition("\n")[0][:200].rstrip(".") + "."
