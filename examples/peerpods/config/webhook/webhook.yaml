apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: peer-pods-webhook
  annotations:
    cert-manager.io/inject-ca-from: peer-pods-webhook-system/peer-pods-webhook
webhooks:
  - name: mwebhook.peerpods.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        namespace: peer-pods-webhook-system
        name: peer-pods-webhook
        port: 443
        path: /mutate-v1-pod
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
    # While the webhook is down no pod can be created, so its own and the cluster's are exempt.
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: [peer-pods-webhook-system, kube-system]
    failurePolicy: Fail
    sideEffects: None
    reinvocationPolicy: IfNeeded
