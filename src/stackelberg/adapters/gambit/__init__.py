"""Gambit's file formats: `.efg` for trees and `.nfg` for matrices."""
