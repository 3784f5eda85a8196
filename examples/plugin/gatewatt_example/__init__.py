"""A meter and a workload for gatewatt."""
