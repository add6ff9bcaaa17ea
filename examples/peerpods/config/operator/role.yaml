---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: peerpodconfig-operator
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - nodes
  - secrets
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - nodes/status
  verbs:
  - patch
- apiGroups:
  - ""
  resourceNames:
  - peerpodconfig-webhook-ca
  - peerpodconfig-webhook-cert
  resources:
  - secrets
  verbs:
  - delete
  - patch
- apiGroups:
  - ""
  resources:
  - serviceaccounts
  - services
  verbs:
  - create
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - peerpodconfig-webhook
  resources:
  - serviceaccounts
  - services
  verbs:
  - delete
  - get
  - update
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - mutatingwebhookconfigurations
  verbs:
  - create
  - list
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - peerpodconfig-webhook
  resources:
  - mutatingwebhookconfigurations
  verbs:
  - delete
  - get
  - update
- apiGroups:
  - apps
  resourceNames:
  - peerpodconfig-ctrl-caa-daemon
  resources:
  - daemonsets
  verbs:
  - delete
  - get
  - update
- apiGroups:
  - apps
  resources:
  - daemonsets
  - deployments
  verbs:
  - create
  - list
  - watch
- apiGroups:
  - apps
  resourceNames:
  - peerpodconfig-webhook
  resources:
  - deployments
  verbs:
  - delete
  - get
  - update
- apiGroups:
  - cert-manager.io
  resourceNames:
  - peerpodconfig-webhook
  - peerpodconfig-webhook-ca
  resources:
  - certificates
  verbs:
  - delete
  - get
  - update
- apiGroups:
  - cert-manager.io
  resources:
  - certificates
  - issuers
  verbs:
  - create
  - list
  - watch
- apiGroups:
  - cert-manager.io
  resourceNames:
  - peerpodconfig-webhook-ca
  - peerpodconfig-webhook-selfsigned
  resources:
  - issuers
  verbs:
  - delete
  - get
  - update
- apiGroups:
  - confidentialcontainers.org
  resources:
  - peerpodconfigs
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - confidentialcontainers.org
  resources:
  - peerpodconfigs/finalizers
  verbs:
  - update
- apiGroups:
  - confidentialcontainers.org
  resources:
  - peerpodconfigs/status
  verbs:
  - patch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - node.k8s.io
  resources:
  - runtimeclasses
  verbs:
  - create
- apiGroups:
  - node.k8s.io
  resourceNames:
  - kata-remote
  resources:
  - runtimeclasses
  verbs:
  - delete
  - get
  - list
  - update
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: peerpodconfig-operator
  namespace: confidential-containers-system
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - peerpodconfig-operator
  resources:
  - leases
  verbs:
  - get
  - update
