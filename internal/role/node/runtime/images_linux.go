package runtime

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/role/imagefeed"
	"github.com/seatrial/seatrial/internal/role/machine"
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
	image := &cri.Image{Id: found.ID, Size: uint64(max(found.Size, 1))}
	user, _, _ := strings.Cut(found.Config.User, ":")
	if uid, err := strconv.ParseInt(user, 10, 64); err == nil {
		image.Uid = &cri.Int64Value{Value: uid}
	} else {
		image.Username = user
	}
	return &cri.ImageStatusResponse{Image: image}, nil
}

func (s *imageService) PullImage(ctx context.Context, request *cri.PullImageRequest) (*cri.PullImageResponse, error) {
	name := request.GetImage().GetImage()
	found, err := s.feed.Find(ctx, name)
	if errors.Is(err, imagefeed.ErrNotFound) {
		return nil, fmt.Errorf(`%s is not among the "images" of seatrial.yaml, and the embedded cluster does not pull from registries`, name)
	}
	if err != nil {
		return nil, err
	}
	return &cri.PullImageResponse{ImageRef: found.ID}, nil
}

// ListImages lists none, which keeps the shared cache from the kubelet's collector.
func (*imageService) ListImages(context.Context, *cri.ListImagesRequest) (*cri.ListImagesResponse, error) {
	return &cri.ListImagesResponse{}, nil
}

func (*imageService) ImageFsInfo(context.Context, *cri.ImageFsInfoRequest) (*cri.ImageFsInfoResponse, error) {
	usage := []*cri.FilesystemUsage{{
		Timestamp: time.Now().UnixNano(), FsId: &cri.FilesystemIdentifier{Mountpoint: machine.PrivateDir},
		UsedBytes: &cri.UInt64Value{}, InodesUsed: &cri.UInt64Value{},
	}}
	return &cri.ImageFsInfoResponse{ImageFilesystems: usage, ContainerFilesystems: usage}, nil
}
