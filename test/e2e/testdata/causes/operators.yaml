apiVersion: v1
kind: Namespace
metadata: {name: ops}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: widgets}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: widgets}
rules:
  - {apiGroups: [example.com], resources: [widgets, widgets/status, widgets/finalizers], verbs: [get, list, watch, update]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, patch]}
  - {apiGroups: [""], resources: [configmaps, services, persistentvolumeclaims], verbs: [create, patch]}
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  - {apiGroups: [apps, batch], resources: [statefulsets, jobs], verbs: [create, patch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: widgets}
subjects: [{kind: ServiceAccount, name: widgets, namespace: ops}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: widgets}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: widgets}
spec:
  selector: {matchLabels: {app: widgets}}
  template:
    metadata: {labels: {app: widgets}}
    spec:
      serviceAccountName: widgets
      containers: [{name: main, image: example.com/operator, args: [Widget]}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: gadgets}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gadgets}
rules:
  - {apiGroups: [example.com], resources: [gadgets, gadgets/status, gadgets/finalizers], verbs: [get, list, watch, update]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: gadgets}
subjects: [{kind: ServiceAccount, name: gadgets, namespace: ops}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gadgets}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gadgets}
spec:
  selector: {matchLabels: {app: gadgets}}
  template:
    metadata: {labels: {app: gadgets}}
    spec:
      serviceAccountName: gadgets
      containers: [{name: main, image: example.com/operator, args: [Gadget]}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gizmos.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gizmo, plural: gizmos}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: gizmos}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gizmos}
rules:
  - {apiGroups: [example.com], resources: [gizmos, gizmos/status, gizmos/finalizers], verbs: [get, list, watch, update]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: gizmos}
subjects: [{kind: ServiceAccount, name: gizmos, namespace: ops}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gizmos}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gizmos}
spec:
  selector: {matchLabels: {app: gizmos}}
  template:
    metadata: {labels: {app: gizmos}}
    spec:
      serviceAccountName: gizmos
      containers: [{name: main, image: example.com/operator, args: [Gizmo]}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: doodads.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Doodad, plural: doodads}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: doodads}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: doodads}
rules:
  - {apiGroups: [example.com], resources: [doodads, doodads/status, doodads/finalizers], verbs: [get, list, watch, update]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: doodads}
subjects: [{kind: ServiceAccount, name: doodads, namespace: ops}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: doodads}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: doodads}
spec:
  selector: {matchLabels: {app: doodads}}
  template:
    metadata: {labels: {app: doodads}}
    spec:
      serviceAccountName: doodads
      containers: [{name: main, image: example.com/operator, args: [Doodad]}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sprockets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Sprocket, plural: sprockets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: sprockets}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: sprockets}
rules:
  - {apiGroups: [example.com], resources: [sprockets, sprockets/status, sprockets/finalizers], verbs: [get, list, watch, update]}
  - {apiGroups: [apps], resources: [deployments], verbs: [create, patch]} # It may not watch them.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: sprockets}
subjects: [{kind: ServiceAccount, name: sprockets, namespace: ops}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sprockets}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sprockets}
spec:
  selector: {matchLabels: {app: sprockets}}
  template:
    metadata: {labels: {app: sprockets}}
    spec:
      serviceAccountName: sprockets
      containers: [{name: main, image: example.com/operator, args: [Sprocket]}]
---
# The Gizmos' operator never gets this.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: gizmo}
spec: {holderIdentity: laptop_1234, leaseDurationSeconds: 86400, renewTime: "2020-01-01T00:00:00.000000Z"}
