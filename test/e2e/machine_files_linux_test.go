//go:build machine

package e2e

import "testing"

// withWriter replaces the project's pod by one that has volumes and a memory limit, and is not the cluster's root.
const withWriter = `cat >server.yaml <<'END'
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: writer}
spec:
  securityContext: {runAsUser: 1234}
  volumes: [{name: scratch, emptyDir: {}}, {name: data, persistentVolumeClaim: {claimName: data}}]
  containers:
    - name: main
      image: example.com/app
      args: [wait]
      resources: {limits: {memory: 128Mi}}
      volumeMounts: [{name: scratch, mountPath: /scratch}, {name: data, mountPath: /data}]
END
mkdir -m 777 rootfs/open
`

func TestMachineKeepsPodsFilesOnDisk(t *testing.T) {
	// The supervisor that is killed is the one whose log is in this project's home.
	const litterAndKill = `cat >steps <<'END'
./seatrial up && ./seatrial kubectl exec writer -- /app files litter /scratch/tree || exit
for process in /proc/[0-9]*; do
  case "$(tr -d '\0' <$process/cmdline) $(readlink $process/fd/2)" in "seatrial:supervisor $PWD/"*) kill -9 ${process#/proc/}; esac
done 2>/dev/null
./seatrial down; echo "down=$? left:$(ls .local/state/seatrial/environments)."
END
`
	cleared := []string{"the cluster has died", "down=0 left:."}
	runOnMachine(t, map[string]machineCase{
		"root writes more than the memory limit": {
			script: withWriter + litterAndKill + `chown -R 0:0 . && ./seatrial up &&
./seatrial kubectl exec writer -- /app files fill 300 /open/file /scratch/file /data/file && echo written && sh steps`,
			want: append(cleared, "written"),
		},
		"an ordinary user clears the files of subordinate ids": {
			script: withWriter + litterAndKill + withSubordinateIDs + asNobody + "sh steps",
			want:   cleared,
		},
		"a full disk names its writer": {
			script: withWriter + `chown -R 0:0 . && mkdir .local && mount -t tmpfs -o size=32m tmpfs .local &&
echo 'tests: [{name: fill, run: kubectl exec writer -- /app files fill 100 /scratch/file}]' >>seatrial.yaml &&
./seatrial test; echo "test=$? left:$(find .local -type f)."`,
			want: []string{
				"/.local/state/seatrial became full", "Pod default/writer, container main, the volume at /scratch: ", "test=1 left:.",
			},
		},
	})
}

func TestMachineWithAHomeThatCannotHoldPodsFiles(t *testing.T) {
	const try = ` && { PATH= ./seatrial doctor
./seatrial run -- kubectl exec writer -- /app files fill 1 /open/a /scratch/a /data/a; echo "run=$?"; }`
	const prelude = withWriter + "chown -R 0:0 . && mkdir .local lower upper work && "
	runOnMachine(t, map[string]machineCase{
		"overlayfs, as in a container": {
			script: prelude + "mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay .local" + try,
			want:   []string{"pods' files off the state folder cannot hold a layer", "write outside volumes are kept in memory", "run=0"},
		},
		"noexec": {
			script: prelude + "mount --bind -o noexec upper .local" + try,
			want:   []string{"pods' files off the state folder cannot hold volumes (running a program", "run=0"},
		},
	})
}
