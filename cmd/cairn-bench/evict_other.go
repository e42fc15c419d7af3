//go:build !linux

package main

// evict does nothing, since only Linux drops one file from its cache on request.
func evict(string) error { return nil }
