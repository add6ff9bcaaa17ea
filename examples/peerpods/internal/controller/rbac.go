package controller

// +kubebuilder:rbac:groups=confidentialcontainers.org,resources=peerpodconfigs,verbs=list;watch;patch
// +kubebuilder:rbac:groups=confidentialcontainers.org,resources=peerpodconfigs/status,verbs=patch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// An owner reference that blocks its owner's deletion takes this permission.
// +kubebuilder:rbac:groups=confidentialcontainers.org,resources=peerpodconfigs/finalizers,verbs=update

// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=nodes/status,verbs=patch

// Only the metadata of these is asked for, but RBAC cannot express that.
// +kubebuilder:rbac:groups="",resources=secrets;configmaps,verbs=list;watch

// RBAC cannot limit a create by name. All other writes are limited to the operator's own objects.
// +kubebuilder:rbac:groups="",resources=services;serviceaccounts,verbs=list;watch;create
// +kubebuilder:rbac:groups="",resources=services;serviceaccounts,resourceNames=peerpodconfig-webhook,verbs=get;update;delete
// +kubebuilder:rbac:groups="",resources=secrets,resourceNames=peerpodconfig-webhook-ca;peerpodconfig-webhook-cert,verbs=patch;delete
// +kubebuilder:rbac:groups=apps,resources=daemonsets;deployments,verbs=list;watch;create
// +kubebuilder:rbac:groups=apps,resources=daemonsets,resourceNames=peerpodconfig-ctrl-caa-daemon,verbs=get;update;delete
// +kubebuilder:rbac:groups=apps,resources=deployments,resourceNames=peerpodconfig-webhook,verbs=get;update;delete
// +kubebuilder:rbac:groups=cert-manager.io,resources=issuers;certificates,verbs=list;watch;create
// +kubebuilder:rbac:groups=cert-manager.io,resources=issuers,resourceNames=peerpodconfig-webhook-selfsigned;peerpodconfig-webhook-ca,verbs=get;update;delete
// +kubebuilder:rbac:groups=cert-manager.io,resources=certificates,resourceNames=peerpodconfig-webhook-ca;peerpodconfig-webhook,verbs=get;update;delete
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations,verbs=list;watch;create
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations,resourceNames=peerpodconfig-webhook,verbs=get;update;delete
// +kubebuilder:rbac:groups=node.k8s.io,resources=runtimeclasses,verbs=create
// +kubebuilder:rbac:groups=node.k8s.io,resources=runtimeclasses,resourceNames=kata-remote,verbs=get;list;watch;update;delete

// Leader election, in the operator's namespace alone.
// +kubebuilder:rbac:namespace=confidential-containers-system,groups=coordination.k8s.io,resources=leases,verbs=create
// +kubebuilder:rbac:namespace=confidential-containers-system,groups=coordination.k8s.io,resources=leases,resourceNames=peerpodconfig-operator,verbs=get;update
// +kubebuilder:rbac:namespace=confidential-containers-system,groups="",resources=events,verbs=create;patch
