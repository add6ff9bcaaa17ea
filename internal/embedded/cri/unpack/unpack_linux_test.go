package unpack

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"pgregory.net/rapid"
)

// layer takes "file", "folder/", "link -> target" and "hard => target".
func layer(entries ...string) *bytes.Buffer {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for _, entry := range entries {
		header := tar.Header{Typeflag: tar.TypeReg, Name: entry, Mode: 0o755, Uid: os.Getuid(), Gid: os.Getgid()}
		for arrow, kind := range map[string]byte{" -> ": tar.TypeSymlink, " => ": tar.TypeLink} {
			if name, target, isLink := strings.Cut(entry, arrow); isLink {
				header.Typeflag, header.Name, header.Linkname = kind, name, target
			}
		}
		if strings.HasSuffix(header.Name, "/") {
			header.Typeflag = tar.TypeDir
		}
		_ = archive.WriteHeader(&header)
	}
	_ = archive.Close()
	return &data
}

func list(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		names = append(names, name)
		return nil
	})
	return names[1:]
}

func TestWhiteoutsHideOnlyOlderFiles(t *testing.T) {
	root := t.TempDir()
	older := layer("a/old", "b/old", "b/kept")
	newer := layer("a/new", "a/.wh..wh..opq", "b/.wh.old", "c => b/kept")
	for _, l := range []*bytes.Buffer{older, newer} {
		if err := Apply(root, l); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := list(root), []string{"a", "a/new", "b", "b/kept", "c"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNothingOutsideTheRootChanges(t *testing.T) {
	outside := t.TempDir()
	root := filepath.Join(outside, "root")
	if err := os.WriteFile(filepath.Join(outside, "mine"), []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	entries := rapid.SampledFrom([]string{
		"a -> ..", "a -> " + outside, "a -> ../mine", "a", "a/", "a/mine", "a/new", "a/.wh.mine", "a/.wh..wh..opq",
		"../new", "../.wh.mine", ".wh...", "b => ../mine", "b => a/mine", "b => a", "b",
	})
	rapid.Check(t, func(t *rapid.T) {
		_ = os.Mkdir(root, 0o755)
		_ = Apply(root, layer(rapid.SliceOf(entries).Draw(t, "entries")...))
		_ = os.RemoveAll(root)
		info, err := os.Stat(filepath.Join(outside, "mine"))
		if err != nil || info.Size() != 4 || info.Mode() != 0o600 || len(list(outside)) != 1 {
			t.Fatalf("outside is %v, with %v, %v", list(outside), info, err)
		}
	})
}

func TestABaseIsUnpackedOnceAndStaysAsItIs(t *testing.T) {
	contents := map[string][]string{"base": {"usr/bin/old", "bin -> usr/bin"}, "one": {"bin/one"}, "two": {"bin/two", "bin/.wh.old"}}
	cache, opened := t.TempDir(), ""
	open := func(id v1.Hash) (io.ReadCloser, error) {
		opened += id.Hex + " "
		return io.NopCloser(layer(contents[id.Hex]...)), nil
	}
	for _, c := range [][2]string{{"two", "two"}, {"one", "old one"}} {
		root, err := Root(t.Context(), cache, []v1.Hash{{Hex: "base"}, {Hex: c[0]}}, 1, open)
		if got := strings.Join(list(root+"/usr/bin"), " "); err != nil || got != c[1] {
			t.Errorf("%s on the base gives %q, %v", c[0], got, err)
		}
	}
	if opened != "base two one " {
		t.Errorf("opened %s", opened)
	}
}
