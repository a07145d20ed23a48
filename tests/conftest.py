import os

from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", max_examples=25, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# Workers share the cores, and idle OpenMP threads that spin would take them all.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
