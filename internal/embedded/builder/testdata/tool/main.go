// Command tool is the only program in the tests' image. Each argument is a small command, such as "write /a text".
package main

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var commands = map[string]func(a ...string) error{
	"write":   func(a ...string) error { return os.WriteFile(a[0], []byte(a[1]), 0o644) },
	"mkdir":   func(a ...string) error { return os.MkdirAll(a[0], 0o755) },
	"rm":      func(a ...string) error { return os.RemoveAll(a[0]) },
	"mv":      func(a ...string) error { return os.Rename(a[0], a[1]) },
	"ln":      func(a ...string) error { return os.Link(a[0], a[1]) },
	"symlink": func(a ...string) error { return os.Symlink(a[0], a[1]) },
	"fifo":    func(a ...string) error { return syscall.Mkfifo(a[0], 0o644) },
	"socket":  func(a ...string) error { return syscall.Mknod(a[0], syscall.S_IFSOCK|0o644, 0) },
	"chmod":   func(a ...string) error { return syscall.Chmod(a[0], uint32(number(a[1]))) },
	"chown":   func(a ...string) error { return os.Lchown(a[0], number(a[1]), number(a[2])) },
	"mark":    func(a ...string) error { return syscall.Setxattr(a[0], "user.mark", []byte(a[1]), 0) },
	"env":     func(a ...string) error { return say(a[0]+"="+os.Getenv(a[0]), nil) },
	"id":      func(...string) error { return say(fmt.Sprint(os.Getuid(), os.Getgid()), nil) },
	"pwd":     func(...string) error { return say(os.Getwd()) },
	"cat":     cat,
	"dial":    dial,
	"list":    func(a ...string) error { return filepath.Walk(a[0], list) },
	"exit":    func(a ...string) error { os.Exit(number(a[0])); return nil },
	"daemon":  daemon,
	"hang":    func(...string) error { time.Sleep(time.Hour); return nil },
}

// A command that starts with - may fail.
func main() {
	for _, line := range os.Args[1:] {
		command, mayFail := strings.CutPrefix(line, "-")
		words := strings.Fields(command)
		if err := commands[words[0]](words[1:]...); err != nil && !mayFail {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

func number(text string) int {
	n, _ := strconv.ParseInt(text, 0, 64)
	return int(n)
}

func say(text string, err error) error {
	if err != nil {
		return err
	}
	// Many programs log to this path.
	return os.WriteFile("/dev/stdout", []byte(text+"\n"), 0)
}

func cat(a ...string) error {
	content, err := os.ReadFile(a[0])
	return say(string(content), err)
}

func dial(a ...string) error {
	conn, err := net.Dial("tcp", a[0])
	if err != nil {
		return err
	}
	return conn.Close()
}

// daemon leaves a process in a session of its own that holds the output open.
func daemon(...string) error {
	cmd := exec.Command("/bin/tool", "hang")
	cmd.Stdout, cmd.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

func list(path string, info fs.FileInfo, err error) error {
	if err != nil {
		return err
	}
	content, _ := os.Readlink(path)
	mark := make([]byte, 64)
	size := 0
	if info.Mode().IsRegular() {
		data, _ := os.ReadFile(path)
		content = string(data)
	}
	if info.Mode().IsRegular() || info.IsDir() {
		size, _ = syscall.Getxattr(path, "user.mark", mark)
	}
	stat := info.Sys().(*syscall.Stat_t)
	return say(fmt.Sprintf("%s %v %d:%d %q %s", path, info.Mode(), stat.Uid, stat.Gid, content, mark[:max(size, 0)]), nil)
}
