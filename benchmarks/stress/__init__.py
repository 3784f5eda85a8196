"""Long campaigns on four kinds of bench, with faults throughout, checked against what the hosts really did."""
