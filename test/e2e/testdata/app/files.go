package main

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
)

// files does what pods do with files.
func files(action string, args []string) {
	switch action {
	case "replace":
		check(os.RemoveAll(args[0]))
		check(os.Mkdir(args[0], 0o755))
		fmt.Println("entries:", len(must(os.ReadDir(args[0]))))
	case "fill":
		for _, path := range args[1:] {
			fill(path, must(strconv.Atoi(args[0])))
		}
	case "litter":
		litter(args[0])
	case "archive":
		archive(args[0])
	}
}

func fill(path string, megabytes int) {
	file, block := must(os.Create(path)), bytes.Repeat([]byte{1}, 1e6)
	for range megabytes {
		must(file.Write(block))
	}
	check(file.Close())
}

// litter leaves what is hard to remove: a tree that is deeper than a path may be long, of folders that no one may enter.
func litter(dir string) {
	name := strings.Repeat("deep", 20)
	check(os.Mkdir(dir, 0o700))
	check(os.Chdir(dir))
	for range 150 {
		check(os.Mkdir(name, 0o700))
		check(os.Chdir(name))
		check(os.Chmod("..", 0))
	}
}

// archive writes an image of this program that has a VOLUME, in the format of `docker save`.
func archive(path string) {
	var layer bytes.Buffer
	writeTar(&layer, []entry{
		{tar.Header{Name: "app", Mode: 0o755}, must(os.ReadFile(must(os.Executable())))},
		{tar.Header{Name: "state/", Mode: 0o700, Uid: 1000}, nil},
		{tar.Header{Name: "state/seed", Mode: 0o600, Uid: 1000}, []byte("from the image")},
		{tar.Header{Name: "cache/old/file", Mode: 0o644}, nil},
	})
	const config = `{"os": "linux", "architecture": %q, "config": {"Entrypoint": ["/app"], "Volumes": {"/state": {}}},
		"rootfs": {"type": "layers", "diff_ids": ["sha256:%x"]}}`
	file := must(os.Create(path))
	writeTar(file, []entry{
		{tar.Header{Name: "layer.tar"}, layer.Bytes()},
		{tar.Header{Name: "config.json"}, fmt.Appendf(nil, config, runtime.GOARCH, sha256.Sum256(layer.Bytes()))},
		{tar.Header{Name: "manifest.json"}, []byte(`[{"Config": "config.json", "Layers": ["layer.tar"]}]`)},
	})
	check(file.Close())
}

type entry struct {
	tar.Header
	content []byte
}

func writeTar(to io.Writer, entries []entry) {
	archive := tar.NewWriter(to)
	for _, e := range entries {
		e.Size = int64(len(e.content))
		check(archive.WriteHeader(&e.Header))
		must(archive.Write(e.content))
	}
	check(archive.Close())
}
