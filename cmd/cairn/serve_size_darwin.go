package main

import "golang.org/x/sys/unix"

// machineMemoryBytes is the machine's memory.
func machineMemoryBytes() int64 {
	bytes, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return fallbackMemoryBytes
	}
	return int64(bytes)
}
