package image

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/sys/process"
)

const zonesDir = "/usr/share/zoneinfo"

// zonesLayer has the time zones of the Go that builds the image. Some distributions
// leave those out of Go, and then have their own.
func zonesLayer(ctx context.Context) content {
	return zonesFrom(filepath.Join(goRoot(ctx), "lib", "time", "zoneinfo.zip"), zonesDir)
}

// goRoot returns "" if Go does not work. The build reports that later.
func goRoot(ctx context.Context) string {
	var root bytes.Buffer
	cmd := exec.Command("go", "env", "GOROOT")
	// So that a project's toolchain is not downloaded for this.
	cmd.Env, cmd.Stdout = append(cmd.Environ(), "GOTOOLCHAIN=local"), &root
	if err := process.Run(ctx, cmd); err != nil {
		return ""
	}
	return strings.TrimSpace(root.String())
}

func zonesFrom(zipFile, folder string) content {
	return func(w io.Writer) error {
		zipped, err := zip.OpenReader(zipFile)
		if err != nil {
			return writeZones(w, os.DirFS(folder))
		}
		defer func() { _ = zipped.Close() }()
		return writeZones(w, zipped)
	}
}

func writeZones(w io.Writer, zones fs.FS) error {
	archive := tar.NewWriter(w)
	err := fs.WalkDir(zones, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == "." && os.IsNotExist(err):
			return nil
		case err != nil:
			return err
		case entry.IsDir() && (name == "posix" || name == "right"): // variants of all the others
			return fs.SkipDir
		case entry.IsDir() || name == "localtime":
			return nil
		}
		data, err := fs.ReadFile(zones, name)
		if err != nil && entry.Type() == fs.ModeSymlink {
			return nil //nolint:nilerr // A link to a folder, or to nothing, is no zone.
		}
		if err != nil {
			return err
		}
		return addBytes(archive, path.Join(zonesDir[1:], name), data)
	})
	if err != nil {
		return err
	}
	return archive.Close()
}
