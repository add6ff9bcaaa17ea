package unpack

import (
	"archive/tar"
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

// attributeRecord goes before the name of an extended attribute in a tar's header.
const attributeRecord = "SCHILY.xattr."

// belongsToImage tells an image's extended attributes from those of the machine or of overlayfs.
func belongsToImage(name string) bool {
	return name == "security.capability" || strings.HasPrefix(name, "user.") && !strings.HasPrefix(name, "user.overlay.")
}

// setExtendedAttributes ignores errors. Not every filesystem keeps them, and a program then runs without them.
func setExtendedAttributes(target string, header *tar.Header) {
	if header.Typeflag == tar.TypeDir {
		// A folder is not made anew, so it may have those of an earlier layer.
		earlier, _ := AttributeRecords(target)
		for record := range earlier {
			_ = unix.Lremovexattr(target, strings.TrimPrefix(record, attributeRecord))
		}
	}
	for record, value := range header.PAXRecords {
		if name, isAttribute := strings.CutPrefix(record, attributeRecord); isAttribute && belongsToImage(name) {
			_ = unix.Lsetxattr(target, name, []byte(value), 0)
		}
	}
}

// AttributeRecords returns the extended attributes of a file that an image keeps, as records for a tar's header.
func AttributeRecords(file string) (map[string]string, error) {
	list, err := readSized(func(into []byte) (int, error) { return unix.Llistxattr(file, into) })
	if errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	records := map[string]string{}
	for name := range strings.SplitSeq(string(list), "\x00") {
		if !belongsToImage(name) {
			continue
		}
		value, err := readSized(func(into []byte) (int, error) { return unix.Lgetxattr(file, name, into) })
		if err != nil {
			return nil, err
		}
		records[attributeRecord+name] = string(value)
	}
	return records, nil
}

// readSized makes a system call that gives the size of its result when it is given no room for it.
func readSized(call func(into []byte) (int, error)) ([]byte, error) {
	size, err := call(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	value := make([]byte, size)
	size, err = call(value)
	return value[:max(size, 0)], err
}
