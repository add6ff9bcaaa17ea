# A second route to the webhook, which trusts one certificate and no CA. It takes only pods of the
# webhook's own namespace, which the first route leaves alone.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: ($namespace)
webhooks:
  - name: pinned.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      caBundle: ($trusted)
      service: {namespace: ($namespace), name: peerpodconfig-webhook, path: /mutate-v1-pod}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: ($namespace)}
    objectSelector:
      matchLabels: {route: pinned}
