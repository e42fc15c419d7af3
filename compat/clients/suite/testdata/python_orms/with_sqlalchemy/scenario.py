"""Runs the part of the scenario that the argument names."""
import runpy
import sys

runpy.run_module(sys.argv[1])
