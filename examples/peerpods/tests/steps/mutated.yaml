# A new peer pod in the namespace $in takes a slot. It is tried once, so that no refusal goes unseen.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata:
  name: mutated
spec:
  bindings: [{name: in, value: default}]
  try:
    - create:
        dryRun: true
        resource:
          apiVersion: v1
          kind: Pod
          metadata: {name: peer, namespace: ($in)}
          spec:
            runtimeClassName: kata-remote
            containers: [{name: app, image: example.com/app, resources: {requests: {cpu: 2}}}]
        expect:
          - check:
              ($error == null): true
              metadata:
                annotations: {io.katacontainers.config.hypervisor.default_vcpus: "2"}
              spec:
                containers:
                  - resources:
                      requests: {kata.peerpods.io/vm: "1", (length(@)): 1}
