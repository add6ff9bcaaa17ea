package image

import (
	"archive/tar"
	"encoding/pem"
	"io"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// nonroot is the id that distroless images and Kubebuilder's manifests use.
const (
	nonroot     = 65532
	nonrootUser = "65532:65532"
)

const (
	passwd = "root:x:0:0:root:/root:/sbin/nologin\n" +
		"nonroot:x:65532:65532:nonroot:/home/nonroot:/sbin/nologin\n" +
		"nobody:x:65534:65534:nobody:/nonexistent:/sbin/nologin\n"
	group = "root:x:0:\nnonroot:x:65532:\nnobody:x:65534:\n"
)

// baseLayer has the users, folders and CA certificates that a static Go program expects.
func baseLayer(w io.Writer) error {
	archive := tar.NewWriter(w)
	for _, dir := range []tar.Header{
		{Name: "etc/", Mode: 0o755},
		{Name: "etc/ssl/", Mode: 0o755},
		{Name: "etc/ssl/certs/", Mode: 0o755},
		{Name: "home/", Mode: 0o755},
		{Name: "home/nonroot/", Mode: 0o700, Uid: nonroot, Gid: nonroot},
		{Name: "root/", Mode: 0o700},
		{Name: "tmp/", Mode: 0o1777},
	} {
		dir.Typeflag = tar.TypeDir
		if err := archive.WriteHeader(&dir); err != nil {
			return err
		}
	}
	for _, file := range []struct {
		name string
		data []byte
	}{
		{"etc/group", []byte(group)},
		{"etc/passwd", []byte(passwd)},
		{"etc/ssl/certs/ca-certificates.crt", publicRoots()},
	} {
		if err := addBytes(archive, file.name, file.data); err != nil {
			return err
		}
	}
	return archive.Close()
}

func addBytes(archive *tar.Writer, name string, data []byte) error {
	if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644, Size: int64(len(data))}); err != nil {
		return err
	}
	_, err := archive.Write(data)
	return err
}

// publicRoots returns Mozilla's roots, less those that are trusted only on a
// condition, which PEM cannot express.
func publicRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}
