apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: skipped-namespaces
spec:
  description: The webhook leaves alone the cluster's pods and its own. Each pod here is named after the test's namespace, to be unique.
  steps:
    - name: kube-system
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: ($namespace)
                namespace: kube-system
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {cpu: 1, memory: 1Gi}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: ($namespace)
                namespace: kube-system
                (annotations == null): true
              spec:
                containers:
                  - name: app
                    resources:
                      requests: {cpu: "1", memory: 1Gi, (length(@)): 2}
                      (limits == null): true

    - name: the webhook's namespace
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: ($namespace)
                namespace: peer-pods-webhook-system
              spec:
                runtimeClassName: kata-remote
                schedulingGates: [{name: example.com/test}]
                securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
                containers:
                  - name: app
                    image: example.com/app
                    resources:
                      requests: {cpu: 1, memory: 1Gi}
                    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        - assert:
            resource:
              apiVersion: v1
              kind: Pod
              metadata:
                name: ($namespace)
                namespace: peer-pods-webhook-system
                (annotations == null): true
              spec:
                containers:
                  - name: app
                    resources:
                      requests: {cpu: "1", memory: 1Gi, (length(@)): 2}
                      (limits == null): true
