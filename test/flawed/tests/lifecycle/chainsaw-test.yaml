apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: lifecycle
spec:
  steps:
    - name: create
      try:
        - create:
            resource:
              <<: &broker {apiVersion: flawed.example.com/v1, kind: Broker, metadata: {name: shop}}
              spec:
                replicas: 1
                resources: {memory: 16Mi}
                settings: {compression: gzip, retention: 24h}
                topics: [invoices, orders]
        - assert:
            resource: {<<: *broker, status: {observedGeneration: 1, phase: Ready, readyReplicas: 1}}
        - assert:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: shop-topic-orders}}

    - name: update
      try:
        - patch:
            resource: {<<: *broker, spec: {replicas: 2, metrics: true, settings: {retention: 48h}}}
        - assert:
            resource: {<<: *broker, status: {observedGeneration: 2, phase: Ready, readyReplicas: 2}}
        - assert:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: shop-settings}, data: {retention: 48h}}
        - assert:
            resource: {apiVersion: v1, kind: Service, metadata: {name: shop-metrics}}
