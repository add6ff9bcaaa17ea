package dockerfile

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/zstd"
	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/ulikunitz/xz"
)

var gitRepository = regexp.MustCompile(`^(git|ssh)://|^git@[^/]+:|^https?://[^#?]+\.git([#?]|$)`)

func checkAdd(c *instructions.AddCommand) error {
	if c.KeepGitDir != nil || slices.ContainsFunc(c.SourcePaths, gitRepository.MatchString) {
		return unsupported("ADD of a Git repository")
	}
	return nil
}

func (b *builder) planAdd(s *stage, c *instructions.AddCommand) (action, error) {
	if err := checkAdd(c); err != nil {
		return nil, err
	}
	if c.Checksum != "" {
		if len(c.SourcePaths) != 1 || !isURL(c.SourcePaths[0]) {
			return nil, mistakef("--checksum goes only with one URL")
		}
		if sum, err := v1.NewHash(c.Checksum); err != nil || sum.Algorithm != "sha256" {
			return nil, mistakef("--checksum must be sha256: and 64 hexadecimal digits, not %q", c.Checksum)
		}
	}
	return b.completePlan(s, &copyPlan{SourcesAndDest: c.SourcesAndDest, chown: c.Chown, add: c}, c.Chmod, c.ExcludePatterns)
}

// findForAdd is find, but downloads URLs and unpacks archives. By default, a download stays packed.
func (b *builder) findForAdd(ctx context.Context, plan *copyPlan, written string) ([]item, error) {
	var items []item
	var err error
	if isURL(written) {
		items, err = b.download(ctx, plan, written)
	} else {
		items, err = b.find(plan, b.context.root, written)
	}
	if err != nil {
		return nil, err
	}
	unpack := !isURL(written)
	if plan.add.Unpack != nil {
		unpack = *plan.add.Unpack
	}
	for i, found := range items {
		if !unpack || !isArchive(found.file) {
			continue
		}
		contents, err := b.unpack(ctx, found.file)
		if err != nil {
			return nil, fmt.Errorf("cannot unpack %s: %w", found.name, err)
		}
		items[i] = item{file: contents, isUnpacked: true}
	}
	return items, nil
}

// isArchive goes by a file's content, not by its name.
func isArchive(f *file) bool {
	return f.isRegular() && readDecompressed(f, func(plain io.Reader) error {
		_, err := tar.NewReader(plain).Next()
		return err
	}) == nil
}

// unpack returns an archive's tree. Its names and links cannot lead out of that.
func (b *builder) unpack(ctx context.Context, archive *file) (*file, error) {
	packed, err := archive.open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = packed.Close() }()
	sum := sha256.New()
	if _, err := io.Copy(sum, packed); err != nil {
		return nil, err
	}
	blob, _, err := b.store.Step(ctx, fmt.Sprintf("archive %x", sum.Sum(nil)), b.NoCache, func(w io.Writer) error {
		return readDecompressed(archive, func(plain io.Reader) error {
			_, err := io.Copy(w, plain)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	entries, err := b.entriesOf(blob)
	if err != nil {
		return nil, err
	}
	root := newRoot()
	for _, member := range entries {
		root.extract(member)
	}
	return root, nil
}

func readDecompressed(f *file, read func(plain io.Reader) error) error {
	opened, err := f.open()
	if err != nil {
		return err
	}
	defer func() { _ = opened.Close() }()
	buffered := bufio.NewReader(opened)
	start, _ := buffered.Peek(6)
	var plain io.Reader = buffered
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		plain, err = gzip.NewReader(buffered)
	case bytes.HasPrefix(start, []byte("BZh")):
		plain = bzip2.NewReader(buffered)
	case bytes.HasPrefix(start, []byte("\xfd7zXZ\x00")):
		plain, err = xz.NewReader(buffered)
	case bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")):
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer decoder.Close()
		plain = decoder
	}
	if err != nil {
		return err
	}
	return read(plain)
}
