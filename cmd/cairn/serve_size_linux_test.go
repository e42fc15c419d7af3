package main

import (
	"testing"
	"testing/fstest"
)

func TestControlGroupsLimitMemory(t *testing.T) {
	const machine = 1000
	for name, test := range map[string]struct {
		membership, file, limit string
		want                    int64
	}{
		"container":           {"0::/", "memory.max", "100\n", 100},
		"no limit":            {"0::/", "memory.max", "max\n", machine},
		"service":             {"0::/system.slice/cairn.service", "system.slice/cairn.service/memory.high", "200", 200},
		"group above":         {"0::/system.slice/cairn.service", "system.slice/memory.max", "300", 300},
		"another group":       {"0::/a", "b/memory.max", "300", machine},
		"version 1 container": {"5:cpu:/x\n4:memory:/docker/abc\n0::/", "memory/memory.limit_in_bytes", "400", 400},
		"outside its view":    {"0::/../../x", "memory.max", "500", 500},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(test.membership)}, "sys/fs/cgroup/" + test.file: {Data: []byte(test.limit)}}
		if got := withinControlGroups(root, machine); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}
