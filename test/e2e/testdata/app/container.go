package main

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

// container reports on the container, or changes its files.
func container(command string, args []string) {
	switch command {
	case "limits":
		limits()
	case "burn":
		for throttled := regexp.MustCompile(`nr_throttled [1-9]`); !throttled.MatchString(cgroupFile("cpu", "cpu.stat")); {
		}
		fmt.Println("throttled")
	case "ids":
		fmt.Printf("uid=%d gid=%d groups=%v\n", os.Getuid(), os.Getgid(), must(os.Getgroups()))
		for _, name := range args {
			owner := must(os.Stat(name)).Sys().(*syscall.Stat_t)
			fmt.Printf("%s=%d:%d\n", name, owner.Uid, owner.Gid)
		}
	case "chown":
		check(os.Chown(args[0], must(strconv.Atoi(args[1])), -1))
	case "renew":
		check(os.RemoveAll(args[0]))
		check(os.Mkdir(args[0], 0o755))
		fmt.Printf("%s has %d files\n", args[0], len(must(os.ReadDir(args[0]))))
	}
}

func limits() {
	if memory := cgroupFile("", "memory.max"); memory != "" {
		fmt.Printf("memory=%s cpu=%s weight=%s\n", memory, cgroupFile("", "cpu.max"), cgroupFile("", "cpu.weight"))
		return
	}
	fmt.Printf("memory=%s cpu=%s %s shares=%s\n", cgroupFile("memory", "memory.limit_in_bytes"),
		cgroupFile("cpu", "cpu.cfs_quota_us"), cgroupFile("cpu", "cpu.cfs_period_us"), cgroupFile("cpu", "cpu.shares"))
}

// cgroupFile finds a file by the path in /proc/self/cgroup, as language runtimes do. It returns "" if there is none.
func cgroupFile(controller, name string) string {
	for line := range strings.Lines(string(must(os.ReadFile("/proc/self/cgroup")))) {
		own := strings.SplitN(strings.TrimSpace(line), ":", 3)
		for listed := range strings.SplitSeq(own[1], ",") {
			if listed != controller && listed != "" {
				continue
			}
			if data, err := os.ReadFile(path.Join("/sys/fs/cgroup", listed, own[2], name)); err == nil {
				return strings.TrimSpace(string(data))
			}
		}
	}
	return ""
}
