# A new peer pod in the namespace $in is admitted as it is.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata:
  name: exempt
spec:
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
              spec:
                containers:
                  - resources:
                      requests: {cpu: "2", (length(@)): 1}
