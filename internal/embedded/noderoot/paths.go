package noderoot

// What the supervisor shares with the cluster appears at these paths.
const (
	PrivateDir  = "/run/seatrial"
	LayersDir   = PrivateDir + "/layers"
	ImageSocket = PrivateDir + "/images.sock"
	// NodesDir has a folder for each node. Only the control plane sees it.
	NodesDir = PrivateDir + "/nodes"
)

// Where a node keeps its pods' files.
const (
	// WritableDir has the containers' writable layers.
	WritableDir = PrivateDir + "/writable"
	// PodsDir is the kubelet's, and has the emptyDir volumes.
	PodsDir = "/var/lib/kubelet/pods"
	// VolumesDir has the PersistentVolumes.
	VolumesDir = "/var/lib/volumes"
)
