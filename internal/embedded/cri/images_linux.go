package cri

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/embedded/cri/unpack"
	"github.com/seatrial/seatrial/internal/embedded/imagefeed"
	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

// imageService keeps nothing itself. It asks the supervisor each time, so that
// a built image is used whatever the pull policy, and a rebuilt one at once.
type imageService struct {
	cri.UnimplementedImageServiceServer
	feed *imagefeed.Client
}

func (s *imageService) ImageStatus(ctx context.Context, request *cri.ImageStatusRequest) (*cri.ImageStatusResponse, error) {
	found, err := s.feed.Find(ctx, request.GetImage().GetImage())
	if errors.Is(err, imagefeed.ErrNotFound) {
		return &cri.ImageStatusResponse{}, nil
	}
	if err != nil {
		return nil, err
	}
	status := &cri.Image{Id: found.ID, Size: uint64(max(found.Size, 1))}
	user, _, _ := strings.Cut(found.Config.User, ":")
	if uid, err := strconv.ParseInt(user, 10, 64); err == nil {
		status.Uid = &cri.Int64Value{Value: uid}
	} else {
		status.Username = user
	}
	return &cri.ImageStatusResponse{Image: status}, nil
}

func (s *imageService) PullImage(ctx context.Context, request *cri.PullImageRequest) (*cri.PullImageResponse, error) {
	pull := image.Pull{Name: request.GetImage().GetImage()}
	if auth := request.GetAuth(); auth != nil {
		pull.Login = &authn.AuthConfig{
			Username:      auth.Username,
			Password:      auth.Password,
			Auth:          auth.Auth,
			IdentityToken: auth.IdentityToken,
			RegistryToken: auth.RegistryToken,
		}
	}
	found, err := s.feed.Pull(ctx, pull)
	if err != nil {
		return nil, err
	}
	// Unpack now, because the kubelet limits the time of CreateContainer and not of a pull.
	if _, err := unpackImage(ctx, s.feed, pull.Name, found); err != nil {
		return nil, err
	}
	return &cri.PullImageResponse{ImageRef: found.ID}, nil
}

func unpackImage(ctx context.Context, feed *imagefeed.Client, name string, found *imagefeed.Image) (string, error) {
	openLayer := func(id v1.Hash) (io.ReadCloser, error) { return feed.Layer(ctx, id) }
	root, err := unpack.Root(ctx, noderoot.LayersDir, found.Layers, found.BaseLayers, openLayer)
	if atomicfile.IsFullDisk(err) {
		return "", fmt.Errorf("cannot unpack %s: no space left on device: "+
			"the disk that holds seatrial's cache is full; free some, or run `seatrial cache prune`", name)
	}
	if err != nil {
		return "", fmt.Errorf("cannot unpack %s: %w", name, err)
	}
	return root, nil
}

// ListImages lists none, so that the kubelet's garbage collector leaves the shared cache alone.
func (*imageService) ListImages(context.Context, *cri.ListImagesRequest) (*cri.ListImagesResponse, error) {
	return &cri.ListImagesResponse{}, nil
}

func (*imageService) ImageFsInfo(context.Context, *cri.ImageFsInfoRequest) (*cri.ImageFsInfoResponse, error) {
	usage := []*cri.FilesystemUsage{{
		Timestamp: time.Now().UnixNano(), FsId: &cri.FilesystemIdentifier{Mountpoint: "/"},
		UsedBytes: &cri.UInt64Value{}, InodesUsed: &cri.UInt64Value{},
	}}
	return &cri.ImageFsInfoResponse{ImageFilesystems: usage, ContainerFilesystems: usage}, nil
}
