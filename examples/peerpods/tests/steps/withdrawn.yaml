# Nothing is left of a config that was in the test's namespace.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata:
  name: withdrawn
spec:
  try:
    - error:
        resource: {apiVersion: v1, kind: Node, (status.capacity."kata.peerpods.io/vm" != null): true}
    - error:
        resource: {apiVersion: v1, kind: Node, (status.allocatable."kata.peerpods.io/vm" != null): true}
    - error:
        resource: {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: peerpodconfig-webhook}}
    - error:
        resource: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata-remote}}
    - error:
        resource: {apiVersion: apps/v1, kind: DaemonSet}
    - error:
        resource: {apiVersion: apps/v1, kind: Deployment}
    - error:
        resource: {apiVersion: v1, kind: Service}
    - error:
        resource: {apiVersion: v1, kind: ServiceAccount, metadata: {name: peerpodconfig-webhook}}
    - error:
        resource: {apiVersion: cert-manager.io/v1, kind: Issuer}
    - error:
        resource: {apiVersion: cert-manager.io/v1, kind: Certificate}
    - error:
        resource: {apiVersion: v1, kind: Secret, type: kubernetes.io/tls}
    - error:
        resource: {apiVersion: v1, kind: Pod}
