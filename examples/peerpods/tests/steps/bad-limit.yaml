# The config "peer-pods" gets the limit $limit, says that it is none, and keeps to the limit 3.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata:
  name: bad-limit
spec:
  try:
    - patch:
        resource:
          apiVersion: confidentialcontainers.org/v1alpha1
          kind: PeerPodConfig
          metadata: {name: peer-pods}
          spec: {limit: ($limit)}
    - assert:
        resource:
          apiVersion: confidentialcontainers.org/v1alpha1
          kind: PeerPodConfig
          metadata:
            name: peer-pods
            annotations: {seatrial/current-generation: "true"}
          status:
            setupCompleted: false
            inForce: {limit: "3"}
            (conditions[?type == 'Accepted' || type == 'Ready']):
              - &refusal {status: "False", reason: InvalidLimit, "(contains(message, $limit))": true}
              - *refusal
    - assert:
        resource: {apiVersion: v1, kind: Event, type: Warning, reason: InvalidLimit, "(contains(message, $limit))": true}
