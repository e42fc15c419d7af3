package main

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// machineMemoryBytes is the machine's memory, or a container's share of it.
func machineMemoryBytes() int64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return fallbackMemoryBytes
	}
	return withinControlGroups(os.DirFS("/"), int64(info.Totalram)*int64(info.Unit))
}

// withinControlGroups lowers bytes to the limits of the process's control group, and
// of those above it. In a container, only the top one may be there to read.
func withinControlGroups(root fs.FS, bytes int64) int64 {
	membership, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(membership)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		mount, files := "sys/fs/cgroup", []string{"memory.max", "memory.high"}
		if strings.Contains(controllers, "memory") {
			mount, files = "sys/fs/cgroup/memory", []string{"memory.limit_in_bytes"}
		} else if controllers != "" {
			continue
		}
		for folder := path.Join(mount, path.Clean("/"+group)); folder != path.Dir(mount); folder = path.Dir(folder) {
			for _, file := range files {
				text, _ := fs.ReadFile(root, path.Join(folder, file))
				if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
					bytes = min(bytes, limit)
				}
			}
		}
	}
	return bytes
}
