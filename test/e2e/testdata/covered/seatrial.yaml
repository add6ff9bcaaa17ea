apiVersion: seatrial/v1
images: [{name: example.com/covered, go: .}]
components: [{name: covered, manifests: [pods.yaml]}]
tests: [{name: visit, run: sh visit.sh}]
