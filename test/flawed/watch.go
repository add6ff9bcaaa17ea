package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// watch has a Broker reconciled whenever it changes, or anything that was made for it does.
func (r *reconciler) watch(mgr manager.Manager) error {
	brokers := []predicate.Predicate{predicate.NewPredicateFuncs(r.logLoad)}
	var configMaps, deployments []predicate.Predicate
	switch r.defect {
	case "dropped-conflict":
		brokers = append(brokers, predicate.GenerationChangedPredicate{})
	case "ignored-edits":
		configMaps = append(configMaps, predicate.GenerationChangedPredicate{})
	case "ready-edge":
		deployments = append(deployments, predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
			return rolledOut(e.ObjectOld.(*appsv1.Deployment)) != rolledOut(e.ObjectNew.(*appsv1.Deployment))
		}})
	}
	return builder.ControllerManagedBy(mgr).
		For(&Broker{}, builder.WithPredicates(brokers...)).
		Owns(&appsv1.Deployment{}, builder.WithPredicates(deployments...)).
		Owns(&corev1.ConfigMap{}, builder.WithPredicates(configMaps...)).
		Owns(&corev1.Secret{}).
		Owns(&corev1.Service{}).
		Owns(&corev1.ServiceAccount{}).
		Watches(&corev1.PersistentVolumeClaim{}, handler.EnqueueRequestsFromMapFunc(labelledBroker)).
		Watches(&rbacv1.ClusterRoleBinding{}, handler.EnqueueRequestsFromMapFunc(labelledBroker)).
		Complete(r)
}

// labelledBroker finds the Broker of an object that has no owner reference.
func labelledBroker(_ context.Context, object client.Object) []reconcile.Request {
	key := client.ObjectKey{Namespace: object.GetLabels()[namespaceLabel], Name: object.GetLabels()[nameLabel]}
	if key.Namespace == "" || key.Name == "" {
		return nil
	}
	return []reconcile.Request{{NamespacedName: key}}
}

// logLoad points out a Broker that has too many topics for its pods. It lets every event through.
func (r *reconciler) logLoad(object client.Object) bool {
	spec := object.(*Broker).Spec
	if spec.Replicas == 0 && r.defect != "zero-replicas" {
		return true
	}
	if load := len(spec.Topics) / int(spec.Replicas); load > 4 {
		log.Log.Info("The broker needs more replicas", "broker", client.ObjectKeyFromObject(object), "topicsPerReplica", load)
	}
	return true
}
