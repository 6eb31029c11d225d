apiVersion: v2
name: nodesmith
description: Launches and consolidates the nodes of a Kubernetes cluster, from Karpenter's NodePools
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
keywords: [autoscaling, karpenter, kwok, nodes]
