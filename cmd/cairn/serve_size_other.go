//go:build !linux && !darwin

package main

func machineMemoryBytes() int64 { return fallbackMemoryBytes }
