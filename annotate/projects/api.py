from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.access import projects_of
from annotate.api import ProjectView, validated
from annotate.integers import LARGEST_ID
from annotate.models import Post, Project, ProjectChange, Role
from annotate.project_history import project_history, project_version
from annotate.projects.classes import KEY_ADVICE, add_class, change_class, delete_class, listed_classes
from annotate.projects.erase import erase_post, erase_project
from annotate.projects.remains import erasure_plan
from annotate.projects.settings import FIELDS, MAX_NAME, configure, create_project
from medlabel.errors import UserError
from medlabel.text.classes import MAX_CLASSES

_VERSION = "The project's `version` as you read it. 409 if someone has changed the same thing since."


class VersionSerializer(serializers.Serializer):
    version = serializers.IntegerField(required=False, min_value=0, max_value=LARGEST_ID, help_text=_VERSION)


class ProjectSerializer(serializers.ModelSerializer):
    slug = serializers.CharField(read_only=True, help_text="What commands and addresses call it.")
    classes = serializers.ListField(
        child=serializers.CharField(), min_length=1, max_length=MAX_CLASSES, help_text="The active ones."
    )
    double_percent = serializers.IntegerField(min_value=0, max_value=100)

    class Meta:
        model = Project
        fields = ["slug", *FIELDS, "is_demo", "created"]
        read_only_fields = ["is_demo"]


class SettingsSerializer(VersionSerializer, ProjectSerializer):
    class Meta(ProjectSerializer.Meta):
        fields = [*ProjectSerializer.Meta.fields, "version"]


class ProjectChangeSerializer(serializers.ModelSerializer):
    class Meta:
        model = ProjectChange
        fields = ["id", "topic", "before", "after", "by", "created"]


class NewProjectSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=MAX_NAME)


class ClassChangeSerializer(VersionSerializer):
    name = serializers.CharField(required=False)
    definition = serializers.CharField(required=False, allow_blank=True)
    key = serializers.CharField(required=False, allow_blank=True, help_text=f"One of {KEY_ADVICE}.")
    colour = serializers.CharField(required=False, help_text="Such as #2a9d8f.")
    active = serializers.BooleanField(required=False)


class ClassSerializer(ClassChangeSerializer):
    version = None  # type: ignore[assignment]
    code = serializers.CharField()
    name = serializers.CharField()
    colour = serializers.CharField(required=False, allow_blank=True, help_text="Such as #2a9d8f.")
    active = serializers.BooleanField(read_only=True)
    own = serializers.BooleanField(read_only=True, help_text="False for the 13 that every project starts with.")


class ConfirmationSerializer(serializers.Serializer):
    confirm = serializers.CharField(help_text="The project's name, or the post's number in the URL.")


class Projects(ListAPIView):
    """The projects that you belong to."""

    serializer_class = ProjectSerializer
    queryset = Project.objects.none()

    def get_queryset(self) -> QuerySet[Project]:
        return projects_of(self.request.user)

    @extend_schema(request=NewProjectSerializer, responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Make a project, with you as its manager."""
        project = create_project(request.user, validated(NewProjectSerializer, request.data)["name"])
        return Response(ProjectSerializer(project).data, status=201)


class ProjectDetail(ProjectView):
    write_role = Role.MANAGER
    serializer_class = SettingsSerializer

    def get(self, request: Request) -> Response:
        """The project's settings."""
        version = project_version(self.project)
        return Response({**ProjectSerializer(self.project).data, "version": version})

    def patch(self, request: Request) -> Response:
        """Change some of the project's settings."""
        changes = SettingsSerializer(data=request.data, partial=True)
        changes.is_valid(raise_exception=True)
        version = changes.validated_data.pop("version", None)
        configure(self.project, changes.validated_data, self.member.name, version)
        return self.get(request)


class ProjectHistory(ProjectView, ListAPIView):
    """Each change to the settings, classes and guidelines, the latest first, with what it replaced."""

    role = Role.MANAGER
    serializer_class = ProjectChangeSerializer
    queryset = ProjectChange.objects.none()

    def get_queryset(self) -> QuerySet[ProjectChange]:
        return project_history(self.project)


def _class_data(project: Project, code: str) -> dict[str, Any]:
    return ClassSerializer(next(each for each in listed_classes(project) if each["code"] == code.strip().upper())).data


class Classes(ProjectView):
    write_role = Role.MANAGER
    pagination_class = None

    @extend_schema(responses=ClassSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The project's classes, active or not."""
        return Response(ClassSerializer(listed_classes(self.project), many=True).data)

    @extend_schema(request=ClassSerializer, responses={201: ClassSerializer})
    def post(self, request: Request) -> Response:
        """Add a class of the project's own."""
        added = add_class(self.project, **validated(ClassSerializer, request.data), by=self.member.name)
        return Response(_class_data(self.project, added.code), status=201)


class ClassDetail(ProjectView):
    role = Role.MANAGER

    @extend_schema(request=ClassChangeSerializer, responses=ClassSerializer)
    def patch(self, request: Request, code: str) -> Response:
        """Switch a class on or off, or change one of the project's own."""
        change_class(self.project, code, by=self.member.name, **validated(ClassChangeSerializer, request.data))
        return Response(_class_data(self.project, code))

    @extend_schema(parameters=[VersionSerializer], responses={204: None})
    def delete(self, request: Request, code: str) -> Response:
        """Delete one of the project's own classes, unless it has labels or terms."""
        delete_class(self.project, code, self.member.name, **validated(VersionSerializer, request.query_params))
        return Response(status=204)


class ProjectErase(ProjectView):
    role = Role.MANAGER

    @extend_schema(request=ConfirmationSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Erase the project for good, with its posts, labels and models."""
        erase_project(self.member, validated(ConfirmationSerializer, request.data)["confirm"])
        return Response(status=204)


class ErasurePlanSerializer(serializers.Serializer):
    copies = serializers.ListField(child=serializers.DictField(), help_text="Posts with the same text, which go too.")
    quoting = serializers.ListField(child=serializers.DictField(), help_text="Posts that repeat its words, and stay.")
    quotes = serializers.ListField(child=serializers.CharField(), help_text="Its words in the guidelines, which go.")
    uploads = serializers.ListField(child=serializers.CharField(), help_text="Waiting files that hold it, which go.")
    phrases = serializers.ListField(child=serializers.CharField(), help_text="Terms, phrases and drugs that go.")


class PostErase(ProjectView):
    role = Role.MANAGER

    @extend_schema(responses=ErasurePlanSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """What erasing the post would take along."""
        return Response(erasure_plan(get_object_or_404(Post, project=self.project, pk=pk)))

    @extend_schema(request=ConfirmationSerializer, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Erase a post for good, with its duplicates, its labels and the models that have seen it."""
        post = get_object_or_404(Post, project=self.project, pk=pk)
        if validated(ConfirmationSerializer, request.data)["confirm"] != str(pk):
            raise UserError(f"To erase this post, confirm with its number: {pk}")
        erase_post(self.member, post)
        return Response(status=204)
