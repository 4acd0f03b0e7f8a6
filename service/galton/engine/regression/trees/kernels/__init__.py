"""The compiled loops that grow trees and walk them."""
