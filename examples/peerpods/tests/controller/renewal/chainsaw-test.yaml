apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: renewal
spec:
  description: Pods are mutated before, during and after a renewal of the webhook's certificate.
  concurrent: false
  steps:
    - name: the webhook is up
      try:
        - create: {file: ../webhook-only.yaml}
        - assert:
            resource: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata-remote}}
        - assert:
            resource:
              apiVersion: cert-manager.io/v1
              kind: Certificate
              metadata: {name: peerpodconfig-webhook}
              status: {conditions: [{type: Ready, status: "True"}]}

    - name: cert-manager issues a new key and certificate from the same CA
      bindings:
        - {name: old, value: "(x_k8s_get($client, 'v1', 'Secret', $namespace, 'peerpodconfig-webhook-cert').data)"}
      try:
        # This is what "cmctl renew" does.
        - script:
            content: |
              kubectl patch certificate.cert-manager.io peerpodconfig-webhook --namespace "$NAMESPACE" --subresource status --type json \
                --patch '[{"op": "add", "path": "/status/conditions/-", "value": {"type": "Issuing", "status": "True", "reason": "ManuallyTriggered"}}]'
        - assert:
            resource:
              apiVersion: v1
              kind: Secret
              metadata: {name: peerpodconfig-webhook-cert}
              (data."tls.crt" != $old."tls.crt"): true
              (data."tls.key" != $old."tls.key"): true
              (data."ca.crt" == $old."ca.crt"): true

    - name: pods are mutated while the kubelet has yet to deliver it
      use: {template: ../../steps/mutated.yaml}

    - name: the running webhook comes to serve it
      bindings:
        - {name: trusted, value: "(x_k8s_get($client, 'v1', 'Secret', $namespace, 'peerpodconfig-webhook-cert').data.\"tls.crt\")"}
        - {name: pod, value: "(x_k8s_list($client, 'v1', 'Pod', $namespace).items[0].metadata.name)"}
      try:
        - create: {file: pinned.yaml}
        # The kubelet refreshes a pod's volumes about once a minute, and whenever the pod changes.
        - patch:
            resource: {apiVersion: v1, kind: Pod, metadata: {name: ($pod), annotations: {example.com/refresh: now}}}
        # An apply is repeated until its expectation holds.
        - apply:
            timeout: 2m
            dryRun: true
            resource:
              apiVersion: v1
              kind: Pod
              metadata: {name: probe, labels: {route: pinned}}
              spec: {runtimeClassName: kata-remote, containers: [{name: app, image: example.com/app}]}
            expect:
              - check: {"(spec.containers[0].resources.limits)": {kata.peerpods.io/vm: "1"}}
        - assert:
            resource: {apiVersion: v1, kind: Pod, metadata: {name: ($pod)}, status: {containerStatuses: [{restartCount: 0}]}}

    - name: pods are still mutated
      use: {template: ../../steps/mutated.yaml}
