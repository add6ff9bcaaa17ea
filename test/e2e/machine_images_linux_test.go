//go:build machine

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Both servers start as root and then switch users, as their official images do.
const (
	fetchServers = `set -e; mkdir -p debs/partial root
apt-get install -qq -y --download-only --no-install-recommends -o Dir::State::status=/dev/null \
  -o Dir::Cache::archives="$PWD/debs" -o APT::Sandbox::User=root nginx postgresql dash coreutils util-linux >/dev/null
for deb in debs/*.deb; do dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C root --exclude=./usr/share/doc; done
printf '%s\n' root:x:0:0::/:/bin/sh www-data:x:33:33::/:/bin/sh postgres:x:999:999::/:/bin/sh >root/etc/passwd
printf '%s\n' root:x:0: www-data:x:33: postgres:x:999: >root/etc/group
mkdir -p root/run root/tmp && chmod 1777 root/tmp && chmod -R a+rX .`

	serversProject = `apiVersion: seatrial/v1
images: [{name: example.com/debian, dir: ROOT}]
components: [{name: servers, manifests: [servers.yaml]}]
`
	servers = `apiVersion: v1
kind: Pod
metadata: {name: nginx}
spec:
  containers:
    - name: main
      image: example.com/debian
      command: [nginx, -g, daemon off; error_log /dev/stderr;]
      readinessProbe: {httpGet: {port: 80, path: /}, periodSeconds: 1}
      volumeMounts: [{name: site, mountPath: /etc/nginx/sites-enabled}]
  volumes: [{name: site, configMap: {name: site}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: site}
data: {site: "server { listen 80; root /usr/share/nginx/html; }"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: postgres}
spec:
  restartPolicy: Never
  containers:
    - name: main
      image: example.com/debian
      command: [sh, -ec]
      args:
        - chown postgres /data; cd /usr/lib/postgresql/*/bin;
          exec setpriv --reuid=999 --regid=999 --init-groups sh -c './initdb -D /data && exec ./postgres -D /data -k /tmp'
      readinessProbe: {exec: {command: [sh, -c, "/usr/lib/postgresql/*/bin/psql -h 127.0.0.1 -U postgres -c 'select 1'"]}, periodSeconds: 1}
      volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
`
)

func TestMachineRunsImagesThatSwitchUsers(t *testing.T) {
	debian := publicDir(t)
	fetch := exec.Command("sh", "-c", fetchServers)
	fetch.Dir = debian
	if output, err := fetch.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if err := os.WriteFile(filepath.Join(debian, "servers.yaml"), []byte(servers), 0o644); err != nil {
		t.Fatal(err)
	}
	setUp := "cp " + debian + "/servers.yaml . && printf %s '" + serversProject + "' | sed s,ROOT," + debian + "/root, >seatrial.yaml && "
	// What the cluster's other users own can be pruned too.
	const runAndPrune = `sh -c './seatrial run -- true && ./seatrial cache prune && ` +
		`find .cache/seatrial/layers -mindepth 3 | wc -l | sed s/^/left=/'`
	runOnMachine(t, map[string]machineCase{
		"root":            {script: setUp + "chown -R 0:0 . && " + runAndPrune, want: []string{"ok install servers", "left=0"}},
		"subordinate ids": {script: setUp + withSubordinateIDs + asNobody + runAndPrune, want: []string{"ok install servers", "left=0"}},
		"one id": {
			script: setUp + withOneID + asNobody + `sh -c './seatrial up; ` +
				`./seatrial run -- sh -c "until kubectl events --for pod/nginx | grep SingleUserID; do :; done"; ` +
				`./seatrial doctor; ./seatrial down'`,
			want: []string{"cannot become ready", "the container main tried to switch users", "--add-subuids", "user ids off"},
		},
	})
}

func TestMachineBuildsDockerfiles(t *testing.T) {
	const script = `chown -R 0:0 . && export SEATRIAL_BUILDER=podman BUILDAH_ISOLATION=chroot CONTAINERS_STORAGE_CONF="$PWD/storage.conf" &&
printf '[storage]\ndriver = "vfs"\ngraphroot = "%s/graph"\nrunroot = "%s/run"\n' "$PWD" "$PWD" >storage.conf &&
printf '%s\n' 'FROM scratch' 'ARG WORD' 'ENV WORD=$WORD' 'COPY app /app' 'ENTRYPOINT ["/app"]' >Dockerfile &&
sed -i 's,dir: rootfs.*}],dockerfile: Dockerfile\, context: rootfs\, args: {WORD: sesame}}],' seatrial.yaml &&
./seatrial run -- kubectl exec server -- /app cat /proc/1/environ && ./seatrial run -- true &&
echo 'COPY missing /' >>Dockerfile && ./seatrial up`
	runOnMachine(t, map[string]machineCase{
		"podman": {
			script: script,
			status: 3,
			want:   []string{"WORD=sesame", ", unchanged", "cannot build the image example.com/app: podman build failed", "missing"},
		},
	})
}

func TestMachineWithAFullDisk(t *testing.T) {
	const script = `chown -R 0:0 . && mkdir .cache && mount -t tmpfs -o size=SIZE tmpfs .cache && ` +
		`{ ./seatrial run -- true; echo "status=$?"; } &&
mount -o remount,size=200m .cache && ./seatrial run -- echo recovered`
	cases := map[string]machineCase{}
	// The program is about 9 MB: it fits nowhere, or in the store but not unpacked.
	for name, size := range map[string]string{"storing": "2m", "unpacking": "13m"} {
		cases[name] = machineCase{
			script: strings.Replace(script, "SIZE", size, 1),
			want:   []string{"example.com/app", "is full", "cache prune", "status=3", "recovered"},
		}
	}
	runOnMachine(t, cases)
}
